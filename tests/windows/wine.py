"""A Windows 10 under Wine, with stand-ins for what Wine lacks."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
USER = "李 明"
"""A name with a space and Chinese in it, which is then in every path."""
PATIENCE = 600
"""Seconds, after which a step is taken to have hung."""

OVERRIDES = "mscms=n;ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
"""Take the stand-ins, and start nothing that would wait for a click or write to Linux's menus."""
WINE = ("setarch", "--addr-no-randomize", "wine")
"""Now and then Linux would put the heap at an address that Windows' programs count on."""
FONTS = ("dejavu/DejaVuSans*", "liberation/LiberationSerif-*", "wqy/wqy-microhei*")
INSTALLED_FONTS = r"HKLM\Software\Microsoft\Windows NT\CurrentVersion\Fonts"
IN_PLACE_OF = {
    "DejaVu Sans": ("Segoe UI", "Tahoma", "Arial", "MS Shell Dlg 2"),
    "Liberation Serif": ("Times New Roman",),
    "WenQuanYi Micro Hei": ("Microsoft YaHei", "Microsoft YaHei UI", "SimSun", "宋体"),
}


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def bridge_gaps(runtime):
    """Keep the tests' `shutil` from CopyFile2, which Wine lacks."""
    line = "import _winapi; vars(_winapi).pop('CopyFile2', None)\n"
    (runtime / "Lib" / "site-packages" / "wine.pth").write_text(line)


@dataclass(frozen=True)
class Wine:
    prefix: Path
    locale: str = "en_US.UTF-8"
    """It sets Windows' language and code page: 1252 for en_US, and 936 for zh_CN."""

    @property
    def home(self):
        return self.prefix / "drive_c" / "users" / USER

    def environment(self, **more):
        # Windows is to see none of this machine's settings, such as its language or folders.
        kept = {name: os.environ[name] for name in ("PATH", "DISPLAY", "CI") if name in os.environ}
        return kept | {
            "HOME": str(self.prefix.parent),
            "USER": USER,
            "LANG": self.locale,
            "LOCPATH": str(self.prefix / "locales"),
            "FONTCONFIG_FILE": str(self.prefix / "fonts.conf"),
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": OVERRIDES,
            **more,
        }

    def start(self, *command, cwd=None, **variables):
        """Start a program. Python needs pipes for its streams, as Wine can't lend it others."""
        return subprocess.Popen(
            [*WINE, *map(str, command)],
            cwd=cwd or self.prefix.parent,
            env=self.environment(**variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def run(self, *command, status=0, encoding="utf-8", **options):
        """Run a program to its end, and return its output."""
        with self.start(*command, **options) as process:
            try:
                output = process.communicate(timeout=PATIENCE)[0].decode(encoding, "replace")
            finally:
                process.kill()
        assert status in (None, process.returncode), f"{command}: {process.returncode}\n{output}"
        return output

    def set(self, key, name, value, kind="REG_SZ"):
        named = ("/v", name) if name else ("/ve",)
        self.run("reg", "add", key, *named, "/t", kind, "/d", value, "/f")

    def query(self, key):
        """Return what a key of the registry holds, with all below it, or "" if there is none."""
        (path := self.prefix.parent / "key.reg").unlink(missing_ok=True)
        self.run("reg", "export", key, windows_path(path), "/y", status=None)
        return path.read_text("utf-16") if path.exists() else ""

    def _unpiped(self, *command, check=True):
        """Wine's services inherit their starter's streams, and would hold a pipe open."""
        with (log := self.prefix.parent / "wine.log").open("ab") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            environment = self.environment(WINEDEBUG="-all,err+all")
            ended = subprocess.run(command, env=environment, timeout=PATIENCE, **streams)
        assert not (check and ended.returncode), f"{command}: {log.read_text(errors='replace')}"

    def boot(self):
        self._unpiped("wineserver", "--persistent")
        self._unpiped(*WINE, "wineboot")

    def shut_down(self):
        """End every program of this prefix."""
        self._unpiped("wineserver", "--kill", check=False)
        self._unpiped("wineserver", "--wait")

    def create(self, ucrtbase):
        """Make the prefix. Wine's own `ucrtbase.dll` lacks `crealf`, which NumPy calls."""
        (self.prefix / "locales").mkdir(parents=True)  # Wine goes by a locale's name alone
        (self.prefix / "locales" / self.locale).symlink_to("/usr/lib/locale/C.utf8")
        (self.prefix / "fonts.conf").write_text("<fontconfig/>")  # none of this machine's fonts
        windows = self.prefix / "drive_c" / "windows"
        try:
            self.boot()
            self._unpiped(*WINE, "winecfg", "/v", "win10")
            for pattern in FONTS:
                for path in Path("/usr/share/fonts/truetype").glob(pattern):
                    shutil.copy(path, windows / "Fonts")
                    self.set(INSTALLED_FONTS, f"{path.stem} (TrueType)", path.name)
            for font, names in IN_PLACE_OF.items():
                for name in names:
                    self.set(r"HKCU\Software\Wine\Fonts\Replacements", name, font)
        finally:
            self.shut_down()
        (windows / "system32" / "ucrtbase.dll").unlink()
        shutil.copyfile(ucrtbase, windows / "system32" / "ucrtbase.dll")
        for name in ("icuuc", "mscms", "bcryptprimitives"):
            (library := windows / "system32" / f"{name}.dll").unlink(missing_ok=True)
            compiler = ["x86_64-w64-mingw32-gcc", "-shared", f"-D{name}", HERE / "stand_ins.c"]
            subprocess.run([*compiler, "-o", library], check=True)
