/* Does what its first argument says, so that tests can see what reaches a program. */
#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <stdio.h>
#include <windows.h>

#include <tlhelp32.h>

static volatile LONG interruptions;

static BOOL WINAPI count_interruption(DWORD event) {
    InterlockedIncrement(&interruptions);
    return event == CTRL_C_EVENT;
}

static void print_utf8(const wchar_t *text) {
    static char bytes[1 << 16];
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL);
    printf("[%s]\n", bytes);
}

static HANDLE start_minimised(wchar_t *line, DWORD milliseconds_to_wait) {
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESHOWWINDOW};
    startup.wShowWindow = SW_SHOWMINNOACTIVE;
    PROCESS_INFORMATION started = {0};
    CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &started);
    WaitForSingleObject(started.hProcess, milliseconds_to_wait);
    return started.hProcess;
}

/* Does to one process what closing its console does: runs its handlers, and then ends it. */
static void close_the_console_of(HANDLE process) {
    void *routine = (void *)GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "CtrlRoutine");
    HANDLE thread = CreateRemoteThread(process, NULL, 0, routine, (void *)CTRL_CLOSE_EVENT, 0, NULL);
    WaitForSingleObject(thread, 5000);
    TerminateProcess(process, 1);
}

int wmain(int argc, wchar_t **argv) {
    const wchar_t *verb = argv[1];
    setvbuf(stdout, NULL, _IONBF, 0);
    if (wcscmp(verb, L"arguments") == 0) {
        for (int i = 2; i < argc; i++) {
            print_utf8(argv[i]);
        }
    } else if (wcscmp(verb, L"variable") == 0) {
        const wchar_t *value = _wgetenv(argv[2]);
        print_utf8(value ? value : L"unset");
    } else if (wcscmp(verb, L"copy") == 0) {
        _setmode(0, _O_BINARY), _setmode(1, _O_BINARY);
        for (int byte; (byte = getchar()) != EOF;) {
            putchar(byte);
        }
        fputs("copied", stderr);
    } else if (wcscmp(verb, L"exit") == 0) {
        return (int)wcstoul(argv[2], NULL, 0);
    } else if (wcscmp(verb, L"status") == 0) {
        printf("%#x\n", (unsigned)_wspawnv(_P_WAIT, argv[2], (const wchar_t **)argv + 2));
    } else if (wcscmp(verb, L"leave") == 0) {
        return _wspawnv(_P_NOWAIT, argv[2], (const wchar_t **)argv + 2) == -1;
    } else if (wcscmp(verb, L"time") == 0) {
        LARGE_INTEGER frequency, start, end;
        QueryPerformanceFrequency(&frequency);
        for (int run = 0; run < 5; run++) {
            QueryPerformanceCounter(&start);
            if (_wspawnv(_P_WAIT, argv[2], (const wchar_t **)argv + 2) != 0) {
                return 1;
            }
            QueryPerformanceCounter(&end);
            printf("%d\n", (int)((end.QuadPart - start.QuadPart) * 1000000 / frequency.QuadPart));
        }
    } else if (wcscmp(verb, L"count") == 0) {
        HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        PROCESSENTRY32W process = {.dwSize = sizeof process};
        int count = 0;
        for (BOOL more = Process32FirstW(all, &process); more; more = Process32NextW(all, &process)) {
            count += wcscmp(process.szExeFile, argv[2]) == 0;
        }
        printf("%d\n", count);
    } else if (wcscmp(verb, L"sleep") == 0) {
        puts("asleep");
        Sleep(wcstoul(argv[2], NULL, 0));
        puts("awake");
    } else if (wcscmp(verb, L"interrupt") == 0) {
        /* As the key does, this reaches every process of the console. */
        SetConsoleCtrlHandler(count_interruption, TRUE);
        GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
        for (int waits = 0; interruptions == 0 && waits < 1000; waits++) {
            Sleep(10);
        }
        Sleep(500);
        return 40 + interruptions;
    } else if (wcscmp(verb, L"window") == 0) {
        STARTUPINFOW startup;
        GetStartupInfoW(&startup);
        printf("%d\n", startup.dwFlags & STARTF_USESHOWWINDOW ? startup.wShowWindow : -1);
    } else if (wcscmp(verb, L"minimised") == 0) {
        start_minimised(argv[2], INFINITE);
    } else if (wcscmp(verb, L"close") == 0) {
        close_the_console_of(start_minimised(argv[2], 3000));
    } else {
        return 99;
    }
    return 0;
}
