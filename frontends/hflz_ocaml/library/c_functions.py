"""The values of OCaml's own libraries that their implementations declare as C externals.

Most interfaces do not show that. It only affects what `hflz info` counts: these values are as opaque as any other.
"""

_BY_MODULE = {
    "Condition": "broadcast create signal wait",
    "Gc": "finalise finalise_last finalise_release",
    "Gc.Memprof": "stop",
    "Int32": "format",
    "Int64": "format",
    "Marshal": "from_channel to_channel",
    "Mutex": "create lock try_lock unlock",
    "Nativeint": "format",
    "Obj": """
        add_offset dup new_block raw_field reachable_words set_raw_field set_tag tag truncate with_tag
    """,
    "Obj.Ephemeron": "blit_data check_data get_data get_data_copy set_data unset_data",
    "Thread": "delay id join select self sigmask wait_signal yield",
    "Unix": """
        _exit accept access alarm bind chdir chmod chown chroot clear_close_on_exec clear_nonblock close closedir
        connect descr_of_in_channel descr_of_out_channel dup dup2 environment error_message execv execve execvp
        execvpe fchmod fchown fork fstat fsync ftruncate getcwd getegid getenv geteuid getgid getgrgid getgrnam
        getgroups gethostbyaddr gethostbyname gethostname getitimer getlogin getpeername getpid getppid getprotobyname
        getprotobynumber getpwnam getpwuid getservbyname getservbyport getsockname gettimeofday getuid gmtime
        has_symlink in_channel_of_descr inet_addr_of_string initgroups isatty kill link listen localtime lockf lseek
        lstat mkdir mkfifo mktime nice opendir openfile out_channel_of_descr pipe putenv readdir readlink realpath
        rename rewinddir rmdir select set_close_on_exec set_nonblock setgid setgroups setitimer setsid setuid shutdown
        sigpending sigprocmask sigsuspend sleepf socket socketpair stat string_of_inet_addr symlink tcdrain tcflow
        tcflush tcgetattr tcsendbreak tcsetattr time times truncate umask unlink unsafe_environment unsafe_getenv
        utimes wait waitpid
    """,
    "Unix.LargeFile": "fstat ftruncate lseek lstat stat truncate",
}

C_FUNCTIONS = frozenset(f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names.split())
