type parser_env

type parse_tables = {
  actions : (parser_env -> Obj.t) array;
  transl_const : int array;
  transl_block : int array;
  lhs : string;
  len : string;
  defred : string;
  dgoto : string;
  sindex : string;
  rindex : string;
  gindex : string;
  tablesize : int;
  table : string;
  check : string;
  error_function : string -> unit;
  names_const : string;
  names_block : string;
}

exception Parse_error
exception YYexit of Obj.t

let parse_error (_ : string) = ()

external yyparse : parse_tables -> int -> (Lexing.lexbuf -> 'a) -> Lexing.lexbuf -> 'b = "opaque"
external peek_val : parser_env -> int -> 'a = "opaque"
external is_current_lookahead : 'a -> bool = "opaque"
external clear_parser : unit -> unit = "passes"
external set_trace : bool -> bool = "passes"
external symbol_start : unit -> int = "returns" "Invalid_argument"
external symbol_end : unit -> int = "returns" "Invalid_argument"
external rhs_start : int -> int = "returns" "Invalid_argument"
external rhs_end : int -> int = "returns" "Invalid_argument"
external symbol_start_pos : unit -> Lexing.position = "returns" "Invalid_argument"
external symbol_end_pos : unit -> Lexing.position = "returns" "Invalid_argument"
external rhs_start_pos : int -> Lexing.position = "returns" "Invalid_argument"
external rhs_end_pos : int -> Lexing.position = "returns" "Invalid_argument"
