type extern_flags = No_sharing | Closures | Compat_32

external to_channel : out_channel -> 'a -> extern_flags list -> unit = "returns" "reads" "Failure" "Invalid_argument" "Sys_error"
external to_bytes : 'a -> extern_flags list -> bytes = "returns" "reads" "Failure" "Invalid_argument"
external to_string : 'a -> extern_flags list -> string = "returns" "reads" "Failure" "Invalid_argument"
external to_buffer : bytes -> int -> int -> 'a -> extern_flags list -> int = "opaque"
external from_channel : in_channel -> 'a = "opaque"
external from_bytes : bytes -> int -> 'a = "opaque"
external from_string : string -> int -> 'a = "opaque"
external header_size : int = "passes"
external data_size : bytes -> int -> int = "returns" "reads" "Failure" "Invalid_argument"
external total_size : bytes -> int -> int = "returns" "reads" "Failure" "Invalid_argument"
