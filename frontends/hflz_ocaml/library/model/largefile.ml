let seek_in ic n = Channel.seek ic (Int64.to_int (if n > 0xffff_ffff_ffffL || n < 0L then -1L else n))
let pos_in ic = Int64.of_int (Channel.position ic)
let in_channel_length ic = Int64.of_int (Channel.length ic)

external seek_out : out_channel -> int64 -> unit = "returns" "reads" "Sys_error"
external pos_out : out_channel -> int64 = "passes" "reads"
external out_channel_length : out_channel -> int64 = "returns" "reads" "Sys_error"
