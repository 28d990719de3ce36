// A `git.exe` for tests under Wine, which has the Linux git do the work. `git_bridge.sh` is its other half.
//
// Wine can start a Unix program but cannot wait for one, so the two halves talk through files in a temporary folder.

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static void copy(FILE *from, FILE *to) {
    static char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, from));) fwrite(buffer, 1, size, to);
    fclose(from);
    fclose(to);
}

static void put_word(const wchar_t *word, FILE *file) {
    static char text[1 << 16];
    fwrite(text, 1, WideCharToMultiByte(CP_UTF8, 0, word, -1, text, sizeof text, NULL, NULL), file);
}

int wmain(int count, wchar_t **arguments) {
    wchar_t folder[MAX_PATH], working_folder[4096], line[4096];
    for (int stream = 0; stream < 3; stream++) _setmode(stream, _O_BINARY);
    swprintf(folder, MAX_PATH, L"C:\\git-bridge-%lu-%llu", GetCurrentProcessId(), GetTickCount64());
    GetCurrentDirectoryW(4096, working_folder);
    if (!CreateDirectoryW(folder, NULL) || !SetCurrentDirectoryW(folder)) return 125;

    FILE *words = fopen("words", "wb");
    put_word(working_folder, words);
    for (int index = 1; index < count; index++) put_word(arguments[index], words);
    fclose(words);
    copy(stdin, fopen("input", "wb"));

    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    swprintf(line, 4096, L"bash \"%ls\"", _wgetenv(L"GIT_BRIDGE_SCRIPT"));
    if (!CreateProcessW(L"Z:\\bin\\bash", line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, folder, &startup, &process)) return 126;

    FILE *ended;
    int status = 127;
    while (!(ended = fopen("status", "r"))) Sleep(5);
    fscanf(ended, "%d", &status);
    fclose(ended);
    copy(fopen("output", "rb"), stdout);
    copy(fopen("errors", "rb"), stderr);

    const char *files[] = {"words", "input", "output", "errors", "status"};
    for (int index = 0; index < 5; index++) remove(files[index]);
    SetCurrentDirectoryW(L"C:\\");
    RemoveDirectoryW(folder);
    return status;
}
