#!/bin/sh
# Gives this user a menu entry, the file types and the klgui command. The app stays in this folder.
set -eu

app=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$share/applications/klgui.desktop
types=$share/mime/packages/klgui.xml
icon=$share/icons/hicolor/scalable/apps/klgui.svg
link=$HOME/.local/bin/klgui
# The command may belong to another kind of install, such as pipx's.
ours=$(sed -n 's/^TryExec=//p' "$entry" 2>/dev/null || true)

unlink_ours() {
    if [ -L "$link" ] && [ "$(readlink "$link")" = "$ours" ]; then rm "$link"; fi
}

case "$*" in
"")
    case $app in *[\"\`\$\\%]*)
        echo "A menu entry cannot name $app. Move it to a path without \" \` \$ \\ and %." >&2
        exit 2
    esac
    mkdir -p "${entry%/*}" "${types%/*}" "${icon%/*}" "${link%/*}"
    {
        grep -v '^Exec=' "$app/klgui.desktop"
        printf 'Exec="%s" %%f\nTryExec=%s\n' "$app/klgui" "$app/klgui"
    } >"$entry"
    cp "$app/klgui.xml" "$types"
    cp "$app/klgui.svg" "$icon"
    unlink_ours
    if [ -e "$link" ] || [ -L "$link" ]; then
        echo "$link exists already, and is left as it is."
    else
        ln -s "$app/klgui" "$link"
    fi
    echo "klgui is in your menu. If you move $app, run this again."
    ;;
--remove)
    unlink_ours
    rm -f "$entry" "$types" "$icon"
    echo "klgui is out of your menu. You can delete $app."
    ;;
*)
    echo "Usage: $0 [--remove]" >&2
    exit 2
    ;;
esac

if [ -d "${types%/*}" ] && command -v update-mime-database >/dev/null; then
    update-mime-database "$share/mime"
fi
if [ -d "${entry%/*}" ] && command -v update-desktop-database >/dev/null; then
    update-desktop-database "${entry%/*}"
fi
