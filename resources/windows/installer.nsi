; build.py defines VERSION, NUMBERS, APP (the folder to install), WORK, OUT and KILOBYTES.
; Settings and unsaved work are in %APPDATA%\Descent Lab, which nothing here touches.

Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
!ifdef QUICK
  SetCompressor zlib
!else
  SetCompressor /SOLID lzma
  SetCompressorDictSize 64
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include Win\COM.nsh
!include Win\Propkey.nsh

!define NAME "Descent Lab"
!define ID "DescentLab" ; as in launcher.c
!define PROGRAM "$INSTDIR\${NAME}.exe"
!define SHORTCUT "$SMPROGRAMS\${NAME}.lnk"
!define CLASSES "Software\Classes"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\${ID}"

Name "${NAME}"
OutFile "${OUT}"
BrandingText "${NAME} ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"
AllowSkipFiles off
ShowInstDetails nevershow
ShowUninstDetails nevershow

!define MUI_ICON "${WORK}/app.ico"
!define MUI_UNICON "${WORK}/app.ico"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${WORK}/side.bmp"
!define MUI_FINISHPAGE_TEXT "$(Finished)"
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_FUNCTION Launch
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(Kept)"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES

; It speaks Windows' display language, as the app does.
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese
LangString Finished ${LANG_ENGLISH} "${NAME} is now in the Start menu, and under “Open with” for .mat, .csv and .toml files."
LangString Finished ${LANG_SIMPCHINESE} "${NAME} 已加入“开始”菜单，也已加入 .mat、.csv 和 .toml 文件的“打开方式”。"
LangString Kept ${LANG_ENGLISH} "${NAME} will be removed. Your files, settings and unsaved work are kept."
LangString Kept ${LANG_SIMPCHINESE} "即将卸载 ${NAME}。你的文件、设置和未保存的实验都会保留。"
LangString Running ${LANG_ENGLISH} "${NAME} is open. Close it, then choose Retry."
LangString Running ${LANG_SIMPCHINESE} "${NAME} 正在运行。请先关闭它，再单击“重试”。"
LangString Unwritable ${LANG_ENGLISH} "You can't write to this folder. Run the installer again, and keep the folder that it offers."
LangString Unwritable ${LANG_SIMPCHINESE} "无法写入此文件夹。请重新运行安装程序，并使用默认的文件夹。"

VIProductVersion "${NUMBERS}"
VIAddVersionKey /LANG=0 ProductName "${NAME}"
VIAddVersionKey /LANG=0 FileDescription "${NAME} Setup"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright "MIT licence"

!macro EachSuffix action
  !insertmacro ${action} ".mat"
  !insertmacro ${action} ".csv"
  !insertmacro ${action} ".toml"
!macroend

; OpenWithProgids offers a program, and leaves the default as it is.
!macro Offer suffix
  WriteRegStr HKCU "${CLASSES}\${suffix}\OpenWithProgids" "${ID}.File" ""
!macroend

!macro Withdraw suffix
  DeleteRegValue HKCU "${CLASSES}\${suffix}\OpenWithProgids" "${ID}.File"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${suffix}\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${suffix}"
!macroend

; Windows lets nobody write to a library that is in use.
!macro WaitUntilClosed folder
  ${DoWhile} ${FileExists} "${folder}\runtime\python3.dll"
    ClearErrors
    FileOpen $0 "${folder}\runtime\python3.dll" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(Running)" /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

!macro EditPath action
  ExecWait '"$INSTDIR\runtime\pythonw.exe" "$INSTDIR\runtime\user_path.py" ${action} "$INSTDIR\bin"'
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

!macro TellExplorer
  System::Call 'shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)' ; SHCNE_ASSOCCHANGED
!macroend

Function CheckWritable
  ClearErrors
  CreateDirectory "$INSTDIR"
  GetTempFileName $0 "$INSTDIR"
  ${If} ${Errors}
    MessageBox MB_ICONSTOP "$(Unwritable)" /SD IDOK
    SetErrorLevel 2
    Quit
  ${EndIf}
  Delete $0
FunctionEnd

; Its own uninstaller knows which files the earlier version had. Its lessons stay, since a student's
; work may need their data.
Function RemoveEarlier
  ReadRegStr $1 HKCU "${LISTING}" "InstallLocation"
  ${If} $1 != ""
  ${AndIf} ${FileExists} "$1\Uninstall.exe"
    !insertmacro WaitUntilClosed $1
    Rename "$1\lessons" "$1\lessons.kept"
    ExecWait '"$1\Uninstall.exe" /S _?=$1'
    Rename "$1\lessons.kept" "$1\lessons"
    Delete "$1\Uninstall.exe"
    RMDir $1
  ${EndIf}
FunctionEnd

; The ID lets the running window be pinned to the taskbar as this shortcut.
Function MakeShortcut
  SetOutPath $DOCUMENTS ; where the app's file dialogs begin
  CreateDirectory $SMPROGRAMS
  CreateShortcut "${SHORTCUT}" "${PROGRAM}"
  !insertmacro ComHlpr_CreateInProcInstance ${CLSID_ShellLink} ${IID_IShellLink} r0 ""
  ${If} $0 P<> 0
    ${IUnknown::QueryInterface} $0 '("${IID_IPersistFile}",.r1)'
    ${IUnknown::QueryInterface} $0 '("${IID_IPropertyStore}",.r2)'
    ${If} $1 P<> 0
    ${AndIf} $2 P<> 0
      ${IPersistFile::Load} $1 '("${SHORTCUT}",2)' ; STGM_READWRITE
      System::Call '*${SYSSTRUCT_PROPERTYKEY}(${PKEY_AppUserModel_ID})p.r3'
      System::Call '*(&w64 "${ID}")p.r4'
      System::Call '*${SYSSTRUCT_PROPVARIANT}(${VT_LPWSTR},,p r4)p.r5'
      ${IPropertyStore::SetValue} $2 '($3,$5)'
      ${IPropertyStore::Commit} $2 ""
      ${IPersistFile::Save} $1 '("${SHORTCUT}",1)'
      ${IUnknown::Release} $2 ""
      ${IUnknown::Release} $1 ""
    ${EndIf}
    ${IUnknown::Release} $0 ""
  ${EndIf}
FunctionEnd

Function Launch
  SetOutPath $DOCUMENTS
  Exec '"${PROGRAM}"'
FunctionEnd

Section
  Call CheckWritable
  Call RemoveEarlier
  !insertmacro WaitUntilClosed $INSTDIR
  SetOutPath $INSTDIR
  SetDetailsPrint textonly
  WriteUninstaller "$INSTDIR\Uninstall.exe"

  WriteRegStr HKCU "${LISTING}" DisplayName "${NAME}"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${PROGRAM}"
  WriteRegStr HKCU "${LISTING}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1

  !include "${WORK}/install.nsh"

  WriteRegStr HKCU "${CLASSES}\${ID}.File\DefaultIcon" "" "${PROGRAM},0"
  WriteRegStr HKCU "${CLASSES}\${ID}.File\shell\open\command" "" '"${PROGRAM}" "%1"'
  !insertmacro EachSuffix Offer
  !insertmacro TellExplorer
  !insertmacro EditPath add
  Call MakeShortcut
  SetDetailsPrint both
SectionEnd

Section Uninstall
  !insertmacro WaitUntilClosed $INSTDIR
  SetDetailsPrint textonly
  !insertmacro EditPath remove
  !insertmacro EachSuffix Withdraw
  DeleteRegKey HKCU "${CLASSES}\${ID}.File"
  !insertmacro TellExplorer
  Delete "${SHORTCUT}"

  ; Each file goes by name and each folder only if empty, so what the user put here stays.
  !include "${WORK}/uninstall.nsh"
  Delete "$INSTDIR\Uninstall.exe"
  RMDir $INSTDIR
  DeleteRegKey HKCU "${LISTING}"
  SetDetailsPrint both
SectionEnd
