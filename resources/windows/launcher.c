/* Starts `python -m descent_lab` from the runtime folder, and waits for it.

   Built with CONSOLE, this is bin\descent-lab.exe. Without, it is "Descent Lab.exe", which has no
   console: it keeps Python's standard error, and shows it if Python fails to start or crashes. */

#include <windows.h>
#include <shlwapi.h>
#include <string.h>
#include <strsafe.h>

#define LONGEST 32768 /* a command line, or a path */

static wchar_t home[LONGEST], text[LONGEST];

/* Another Python's Qt may have set these. Python's own are ignored through its ._pth file. */
static const wchar_t *FOREIGN[] = {
    L"QT_PLUGIN_PATH", L"QT_QPA_PLATFORM_PLUGIN_PATH", L"QT_API", L"PYQTGRAPH_QT_LIB",
};

/* Return Python's exit status, or say on standard error why it didn't start. */
static DWORD run(const wchar_t *python, const wchar_t *options, STARTUPINFOW *startup) {
    for (size_t i = 0; i < ARRAYSIZE(FOREIGN); i++) SetEnvironmentVariableW(FOREIGN[i], NULL);
    StringCchPrintfW(text, LONGEST, L"%ls\\lessons", home);
    if (PathIsDirectoryW(text)) SetEnvironmentVariableW(L"DESCENT_LAB_LESSONS", text);

    /* Ending the launcher ends Python, but not an editor that Python has opened. */
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK};
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);

    PROCESS_INFORMATION child;
    DWORD status;
    StringCchPrintfW(text, LONGEST, L"\"%ls\\runtime\\%ls\" %ls -m descent_lab %ls", home, python,
                     options, PathGetArgsW(GetCommandLineW()));
    if (!CreateProcessW(NULL, text, NULL, NULL, TRUE, 0, NULL, NULL, startup, &child)) {
        char line[100];
        StringCchPrintfA(line, sizeof line, "runtime\\%ls could not be started (error %lu).\n",
                         python, GetLastError());
        WriteFile(startup->hStdError, line, lstrlenA(line), &status, NULL);
        return 2;
    }
    AssignProcessToJobObject(job, child.hProcess);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return status;
}

static void find_home(int levels_up) {
    GetModuleFileNameW(NULL, home, LONGEST);
    while (levels_up--) PathRemoveFileSpecW(home);
}

#ifdef CONSOLE

static BOOL WINAPI leave_to_python(DWORD event) { return event == CTRL_C_EVENT; }

int wmain(void) {
    STARTUPINFOW startup = {
        .cb = sizeof startup,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
        .hStdError = GetStdHandle(STD_ERROR_HANDLE),
    };
    find_home(2);
    SetConsoleCtrlHandler(leave_to_python, TRUE);
    return run(L"python.exe", L"", &startup);
}

#else

#define SHOWN 900 /* bytes, which fit on a small screen */

static HANDLE inherited(const wchar_t *path, DWORD disposition, DWORD flags) {
    SECURITY_ATTRIBUTES security = {sizeof security, NULL, TRUE};
    return CreateFileW(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                       &security, disposition, flags, NULL);
}

static void show_failure(HINSTANCE program, HANDLE log, DWORD status) {
    static char bytes[LONGEST + 1];
    wchar_t heading[200], details[SHOWN + 1] = {0};
    DWORD size = GetFileSize(log, NULL), count = 0;
    SetFilePointer(log, size > LONGEST ? size - LONGEST : 0, NULL, FILE_BEGIN);
    ReadFile(log, bytes, LONGEST, &count, NULL);
    if (status == 1 && !count) return; /* ended from Task Manager */
    /* An exception's cause comes last, and a crash's first, before a long list of modules. */
    char *modules = strstr(bytes, "Extension modules:"), *cause = strstr(bytes, "Current thread");
    char *end = modules ? modules : bytes + count;
    if (!cause || cause > end) cause = end - min(end - bytes, SHOWN);
    MultiByteToWideChar(CP_UTF8, 0, cause, min(end - cause, SHOWN), details, SHOWN);
    LoadStringW(program, 1, heading, ARRAYSIZE(heading));
    StringCchPrintfW(text, LONGEST, L"%ls\n\n%ls\n(0x%lX)", heading, details, status);
    MessageBoxW(NULL, text, L"Descent Lab", MB_ICONERROR | MB_SETFOREGROUND);
}

int WINAPI wWinMain(HINSTANCE program, HINSTANCE earlier, wchar_t *arguments, int show) {
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    GetTempPathW(ARRAYSIZE(folder), folder);
    HANDLE nothing = inherited(L"NUL", OPEN_EXISTING, 0), log = nothing;
    if (GetTempFileNameW(folder, L"lab", 0, path))
        log = inherited(path, CREATE_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE);
    STARTUPINFOW startup = {
        .cb = sizeof startup,
        /* The taskbar then takes the window for our shortcut's, and not for Python's. */
        .dwFlags = STARTF_USESTDHANDLES | STARTF_TITLEISAPPID,
        .lpTitle = L"DescentLab",
        .hStdInput = nothing,
        .hStdOutput = nothing,
        .hStdError = log,
    };
    find_home(1);
    DWORD status = run(L"pythonw.exe", L"-X faulthandler", &startup);
    if (status) show_failure(program, log, status);
    return status;
}

#endif
