"""What goes into the bundle. build.py draws the icons and then hands this to PyInstaller."""

import runpy
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

HERE = Path(SPECPATH)
ROOT, WORK = HERE.parents[1], Path(workpath).parent
ICON = {"win32": str(WORK / "nnviz.ico"), "darwin": str(WORK / "nnviz.icns")}.get(sys.platform)

# Libraries import these, but not for anything that nnviz asks of them.
UNUSED = [
    "PIL.ImageCms",
    "PIL.ImageTk",
    "PIL._imagingcms",
    "PIL._imagingft",
    "PySide6.QtDBus",
    "PySide6.QtNetwork",
    "hf_xet",
    "numba.np.ufunc.omppool",
    "numba.np.ufunc.tbbpool",
    "onnx.reference",
    "onnxruntime.quantization",
    "onnxruntime.tools",
    "onnxruntime.transformers",
    "readline",
    "setuptools",
    "tkinter",
]

modules = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in (ROOT / "nnviz").rglob("*.py")
    if not path.stem.startswith("__")
]
data = [
    (path, "nnviz" / path.parent.relative_to(ROOT))
    for folder in ("resources", "docs")
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and path.suffix != ".pyc"
]
for library in "latex2mathml", "ziafont", "ziamath":  # PyInstaller has no hooks for these.
    data += collect_data_files(library)
modules.append("huggingface_hub.file_download")  # The hub's client imports its parts by name.

found = Analysis(
    [str(HERE / "start.py")],
    pathex=[str(ROOT), str(HERE)],
    hiddenimports=[*modules, "numba_cache", "ziafont.fonts", "ziamath.fonts"],
    datas=data + copy_metadata("nnviz", recursive=True),
    hookspath=[str(HERE / "hooks")],
    excludes=UNUSED,
    # The engine's source is a part of the compiled code's key, and tracebacks quote the rest.
    module_collection_mode={"nnviz": "pyz+py"},
)
found.datas = [entry for entry in found.datas if not entry[0].endswith(".qm")]  # Qt's translations.
# Windows 10 and later always load their own C runtime, and onnxruntime has a second copy for C.
UNLOADED = "ucrtbase", "api-ms-", "onnxruntime.dll", "libonnxruntime."
found.binaries = [entry for entry in found.binaries if not Path(entry[0]).name.startswith(UNLOADED)]

if sys.platform == "linux" and not any("libxcb-cursor" in name for name, *_ in found.binaries):
    raise SystemExit("Install libxcb-cursor0: without it the bundle would not open on X11.")

code = PYZ(found.pure)
programs = {"nnviz": False}
if sys.platform == "win32":  # Only there must a program choose between a console and none.
    programs["nnviz-cli"] = True
folder = COLLECT(
    *(
        EXE(code, found.scripts, exclude_binaries=True, name=name, console=console, icon=ICON)
        for name, console in programs.items()
    ),
    found.binaries,
    found.datas,
    name="nnviz",
    upx=False,
)

licences = WORK / "LICENCES.txt"
notices = runpy.run_path(str(HERE / "notices.py"))["notices"]
licences.write_text(notices([source for _, source, _ in found.binaries]), encoding="utf-8")
shutil.copy(licences, folder.name)
shutil.copy(WORK / "nnviz.png", folder.name)

if sys.platform == "darwin":
    KIND = "org.nnviz.network"
    BUNDLE(
        folder,
        [(licences.name, str(licences), "DATA")],
        name="nnviz.app",
        icon=ICON,
        bundle_identifier="org.nnviz.nnviz",
        version=version("nnviz"),
        info_plist={
            "LSMinimumSystemVersion": "14.4",  # Qt needs it, although its wheel says 14.0.
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "nnviz network",
                    "CFBundleTypeRole": "Editor",
                    "CFBundleTypeIconFile": "nnviz.icns",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [KIND],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": KIND,
                    "UTTypeDescription": "nnviz network",
                    "UTTypeConformsTo": ["public.json"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["nnviz"]},
                }
            ],
        },
    )
