; The Windows installer, for NSIS 3. build.py --pack runs it, and defines these:
; VERSION, APP (the folder to pack), ICON and OUTPUT.

; Wine without its 32-bit half runs only a 64-bit installer, which NSIS for Windows cannot make.
!if /FileExists "${NSISDIR}\Stubs\lzma_solid-amd64-unicode"
    Target amd64-unicode
!else
    Target x86-unicode
!endif
SetCompressor /SOLID lzma

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh

Name "nnviz"
OutFile "${OUTPUT}"
ManifestDPIAware true
; A teacher often has no administrator's password, so nnviz goes into the user's own account.
RequestExecutionLevel user
InstallDir "$LOCALAPPDATA\Programs\nnviz"

!define IN_SETTINGS "Software\Microsoft\Windows\CurrentVersion\Uninstall\nnviz"
!define EXTENSION "Software\Classes\.nnviz"
!define FILE_TYPE "Software\Classes\nnviz.network"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs nnviz ${VERSION} for your account only, in $INSTDIR."
!define MUI_FINISHPAGE_RUN "$INSTDIR\nnviz.exe"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; An open window could not save its work if its libraries went. Windows lets nobody write to a
; program while it runs, and that is how we can tell.
!macro WaitUntilClosed program
    ${DoWhile} ${FileExists} "$INSTDIR\${program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${program}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        MessageBox MB_RETRYCANCEL "nnviz is open. Close it, and then press Retry." /SD IDCANCEL IDRETRY +2
        Abort "Nothing was changed, because nnviz is open."
    ${Loop}
!macroend

; Only what the installer put there goes, since users may have saved their own files beside it.
!macro RemoveApp
    !insertmacro WaitUntilClosed nnviz.exe
    !insertmacro WaitUntilClosed nnviz-cli.exe
    RMDir /r "$INSTDIR\_internal"
    Delete "$INSTDIR\nnviz.exe"
    Delete "$INSTDIR\nnviz-cli.exe"
    Delete "$INSTDIR\nnviz.png"
    Delete "$INSTDIR\LICENCES.txt"
    Delete "$INSTDIR\uninstall.exe"
    ; The compiled engine.
    RMDir /r "$LOCALAPPDATA\numba\Cache\nnviz"
    RMDir /r "$LOCALAPPDATA\numba\Cache\nnviz-cli"
!macroend

Section Install
    ${If} ${FileExists} "$INSTDIR\nnviz.exe" ; An upgrade leaves none of the old libraries.
        !insertmacro RemoveApp
    ${EndIf}
    SetOutPath "$INSTDIR"
    File /r "${APP}\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"

    CreateShortcut "$SMPROGRAMS\nnviz.lnk" "$INSTDIR\nnviz.exe"
    CreateShortcut "$DESKTOP\nnviz.lnk" "$INSTDIR\nnviz.exe"

    WriteRegStr HKCU "${EXTENSION}" "" "nnviz.network"
    WriteRegStr HKCU "${FILE_TYPE}" "" "nnviz network"
    WriteRegStr HKCU "${FILE_TYPE}\DefaultIcon" "" "$INSTDIR\nnviz.exe,0"
    WriteRegStr HKCU "${FILE_TYPE}\shell\open\command" "" '"$INSTDIR\nnviz.exe" "%1"'
    ${RefreshShellIcons}

    WriteRegStr HKCU "${IN_SETTINGS}" DisplayName "nnviz"
    WriteRegStr HKCU "${IN_SETTINGS}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${IN_SETTINGS}" DisplayIcon "$INSTDIR\nnviz.exe"
    WriteRegStr HKCU "${IN_SETTINGS}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegDWORD HKCU "${IN_SETTINGS}" NoModify 1
    WriteRegDWORD HKCU "${IN_SETTINGS}" NoRepair 1
SectionEnd

Section Uninstall
    !insertmacro RemoveApp
    Delete "$SMPROGRAMS\nnviz.lnk"
    Delete "$DESKTOP\nnviz.lnk"
    Delete "$LOCALAPPDATA\nnviz\nnviz\nnviz.log"

    ; Each of these goes only if it is empty. So work that waits to be recovered stays.
    RMDir "$INSTDIR"
    RMDir "$LOCALAPPDATA\nnviz\nnviz\recovery"
    RMDir "$LOCALAPPDATA\nnviz\nnviz"
    RMDir "$LOCALAPPDATA\nnviz"
    RMDir "$LOCALAPPDATA\numba\Cache"
    RMDir "$LOCALAPPDATA\numba"

    DeleteRegKey HKCU "Software\nnviz" ; The theme, the layout and the list of recent files.
    DeleteRegKey HKCU "${EXTENSION}"
    DeleteRegKey HKCU "${FILE_TYPE}"
    DeleteRegKey HKCU "${IN_SETTINGS}"
    ${RefreshShellIcons}
SectionEnd
