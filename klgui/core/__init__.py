"""What every layer needs: errors, progress, settings, threads and the array cache."""
