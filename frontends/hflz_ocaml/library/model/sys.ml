type backend_type = Native | Bytecode | Other of string
type signal = int
type signal_behavior = Signal_default | Signal_ignore | Signal_handle of (int -> unit)
type extra_prefix = Plus | Tilde
type extra_info = extra_prefix * string
type ocaml_release_info = { major : int; minor : int; patchlevel : int; extra : extra_info option }

exception Break

(* Each use makes a new reference, so a program may only read it. *)
let interactive = Primitive.read_only (ref false)

let word_size = 64
let int_size = 63
let max_array_length = 18014398509481983
let max_string_length = 144115188075855863
let opaque_identity x = x
let max_floatarray_length = max_array_length
let big_endian = false
let backend_type = if Primitive.native then Native else Bytecode
let os_type = Primitive.assuming "the system is Unix" "Unix"
let unix = Primitive.assuming "the system is Unix" true
let win32 = not unix
let cygwin = not unix

let argv : string array =
  Primitive.once "Sys.argv"
    (if Primitive.proving then (let all = Any.strings () in Primitive.assume (Array.length all > 0); all)
     else Primitive.ask "arguments" ())

let getenv_opt (name : string) : string option =
  if Primitive.proving then Any.string_option () else Primitive.ask "variable" name

let getenv name = match getenv_opt name with Some value -> value | None -> raise Not_found
let file_exists (name : string) : bool = if Primitive.proving then Any.bool () else Primitive.ask "exists" name

let remove (name : string) =
  Channel.on_files
    (if Primitive.proving then Channel.may_fail ()
     else match Primitive.ask "remove" name with Some message -> Channel.fail message | None -> ())

let rename (old : string) (name : string) : unit =
  Channel.on_files (if Primitive.proving then Channel.may_fail () else Primitive.ask "rename" (old, name))

external time : unit -> float = "passes"
external executable_name : string = "passes"
external is_directory : string -> bool = "returns" "Sys_error"
external is_regular_file : string -> bool = "returns" "Sys_error"
external command : string -> int = "returns" "Sys_error"
external chdir : string -> unit = "returns" "Sys_error"
external mkdir : string -> int -> unit = "returns" "Sys_error"
external rmdir : string -> unit = "returns" "Sys_error"
external getcwd : unit -> string = "returns" "Sys_error"
external readdir : string -> string array = "returns" "Sys_error"
external io_buffer_size : int = "passes"
external ocaml_version : string = "passes"
external ocaml_release : ocaml_release_info = "passes"
external development_version : bool = "passes"
external runtime_variant : unit -> string = "passes"
external runtime_parameters : unit -> string = "passes"
external enable_runtime_warnings : bool -> unit = "passes"
external runtime_warnings_enabled : unit -> bool = "passes"
external poll_actions : unit -> unit = "passes"

(* With a handler, or after `catch_break true`, anything may happen at any time. *)
let set_signal (_ : signal) = function
  | Signal_handle _ -> Primitive.opaque "a handler for a signal"
  | Signal_default | Signal_ignore -> _set_signal ()

external _set_signal : unit -> unit = "returns" "Invalid_argument" "Sys_error"
external signal : signal -> signal_behavior -> signal_behavior = "opaque"
external catch_break : bool -> unit = "opaque"
external signal_to_string : signal -> string = "returns" "Invalid_argument"
external signal_to_int : signal -> int = "returns" "Invalid_argument"
external signal_of_int : int -> signal = "returns" "Invalid_argument"

let sigabrt = -1
let sigalrm = -2
let sigfpe = -3
let sighup = -4
let sigill = -5
let sigint = -6
let sigkill = -7
let sigpipe = -8
let sigquit = -9
let sigsegv = -10
let sigterm = -11
let sigusr1 = -12
let sigusr2 = -13
let sigchld = -14
let sigcont = -15
let sigstop = -16
let sigtstp = -17
let sigttin = -18
let sigttou = -19
let sigvtalrm = -20
let sigprof = -21
let sigbus = -22
let sigpoll = -23
let sigsys = -24
let sigtrap = -25
let sigurg = -26
let sigxcpu = -27
let sigxfsz = -28
let sigio = -29
let sigwinch = -30
