/*
 * Runs a command as Windows would, where a Linux test cannot, and exits with its code.
 *
 *   host.exe target COMMAND...         adds "--pid" and the id of this process
 *   host.exe console KEYS COMMAND...   types the file KEYS into a new console, and prints the screen
 *
 * In KEYS, "^Z" is Ctrl+Z. On the screen, "{c}" stands where the text takes on a colour.
 * A copy named explorer.exe is, to the command, Explorer.
 */
#include <windows.h>
#include <stdio.h>

static wchar_t line[4096];

static void add_arguments(wchar_t **argv) {
    for (; *argv; argv++) wcscat(wcscat(wcscat(line, L"\""), *argv), L"\" ");
}

static DWORD run(DWORD flags, HANDLE in, HANDLE out, HANDLE err) {
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = in, .hStdOutput = out, .hStdError = err};
    PROCESS_INFORMATION child;
    DWORD code = 100;
    if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, flags, NULL, NULL, &startup, &child)) return code;
    if (WaitForSingleObject(child.hProcess, 60000) != WAIT_OBJECT_0) TerminateProcess(child.hProcess, 101);
    GetExitCodeProcess(child.hProcess, &code);
    return code;
}

static HANDLE open_console(const char *name) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileA(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited, OPEN_EXISTING, 0, NULL);
}

static void type(HANDLE keyboard, const wchar_t *path) {
    FILE *keys = _wfopen(path, L"r");
    DWORD written;
    for (int c; (c = getc(keys)) != EOF;) {
        c = c == '^' ? getc(keys) - '@' : c == '\n' ? '\r' : c;
        INPUT_RECORD key = {KEY_EVENT, {{.bKeyDown = TRUE, .wRepeatCount = 1, .wVirtualKeyCode = c == '\r' ? VK_RETURN : 0, .uChar = {c}}}};
        WriteConsoleInputW(keyboard, &key, 1, &written);
    }
}

static void print_screen(HANDLE screen) {
    CONSOLE_SCREEN_BUFFER_INFO info;
    GetConsoleScreenBufferInfo(screen, &info);
    for (COORD at = {0, 0}; at.Y <= info.dwCursorPosition.Y; at.Y++) {
        char text[512];
        WORD colors[512], color = info.wAttributes;
        DWORD length;
        ReadConsoleOutputAttribute(screen, colors, info.dwSize.X, at, &length);
        ReadConsoleOutputCharacterA(screen, text, info.dwSize.X, at, &length);
        while (length && text[length - 1] == ' ') length--;
        for (DWORD i = 0; i < length; color = colors[i++])
            printf("%s%c", colors[i] != color && colors[i] != info.wAttributes ? "{c}" : "", text[i]);
        printf("\n");
    }
}

int wmain(int argc, wchar_t **argv) {
    DWORD flags = 0;
    if (!wcscmp(argv[1], L"target")) {
        add_arguments(argv + 2);
        swprintf(line + wcslen(line), 32, L"--pid %lu", GetCurrentProcessId());
    } else if (!wcscmp(argv[1], L"console")) {
        /* Only a new process can have a console with no window. */
        argv[1] = L"in-console", flags = CREATE_NO_WINDOW;
        add_arguments(argv);
    } else {
        HANDLE keyboard = open_console("CONIN$"), screen = open_console("CONOUT$");
        SetConsoleScreenBufferSize(screen, (COORD){400, 500});
        type(keyboard, argv[2]);
        add_arguments(argv + 3);
        DWORD code = run(0, keyboard, screen, screen);
        print_screen(screen);
        return code;
    }
    return run(flags, GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE));
}
