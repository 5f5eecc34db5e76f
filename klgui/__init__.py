"""A sample is a bag of vectors, a bag is a distribution, and distributions are compared by a divergence.

The public Python API is `klgui.estimators`. Every other module is internal.
"""

__version__ = "0.2.0"
