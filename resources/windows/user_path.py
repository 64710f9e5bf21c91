"""`user_path.py add FOLDER` or `remove FOLDER` edits the user's Path, for the installer.

NSIS could do it, but would cut a Path of more than 1,024 characters short.
"""

import sys
import winreg

action, folder = sys.argv[1:]
with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
    try:
        path, kind = winreg.QueryValueEx(key, "Path")
    except FileNotFoundError:
        path, kind = "", winreg.REG_EXPAND_SZ
    others = [entry for entry in path.split(";") if entry.lower() != folder.lower()] if path else []
    if entries := [*others, folder] if action == "add" else others:
        winreg.SetValueEx(key, "Path", 0, kind, ";".join(entries))
    elif path:
        winreg.DeleteValue(key, "Path")
