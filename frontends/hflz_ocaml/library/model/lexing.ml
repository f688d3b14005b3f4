type position = { pos_fname : string; pos_lnum : int; pos_bol : int; pos_cnum : int }

type lexbuf = {
  refill_buff : lexbuf -> unit;
  mutable lex_buffer : bytes;
  mutable lex_buffer_len : int;
  mutable lex_abs_pos : int;
  mutable lex_start_pos : int;
  mutable lex_curr_pos : int;
  mutable lex_last_pos : int;
  mutable lex_last_action : int;
  mutable lex_eof_reached : bool;
  mutable lex_mem : int array;
  mutable lex_start_p : position;
  mutable lex_curr_p : position;
}

type lex_tables = {
  lex_base : string;
  lex_backtrk : string;
  lex_default : string;
  lex_trans : string;
  lex_check : string;
  lex_base_code : string;
  lex_backtrk_code : string;
  lex_default_code : string;
  lex_trans_code : string;
  lex_check_code : string;
  lex_code : string;
}

let dummy_pos : position = Primitive.once "Lexing.dummy_pos" { pos_fname = ""; pos_lnum = 0; pos_bol = 0; pos_cnum = -1 }

let _make with_positions refill_buff lex_buffer lex_buffer_len lex_eof_reached =
  let start = if with_positions then { pos_fname = ""; pos_lnum = 1; pos_bol = 0; pos_cnum = 0 } else dummy_pos in
  { refill_buff; lex_buffer; lex_buffer_len; lex_eof_reached; lex_start_p = start; lex_curr_p = start; lex_mem = [||];
    lex_abs_pos = 0; lex_start_pos = 0; lex_curr_pos = 0; lex_last_pos = 0; lex_last_action = 0 }

let from_string ?(with_positions = true) s =
  _make with_positions (fun b -> b.lex_eof_reached <- true) (Bytes.of_string s) (String.length s) true

(* Once its first 1024 bytes are full, the real buffer moves or grows. *)
let from_function ?(with_positions = true) read =
  let chunk = Bytes.create 512 in
  let refill b =
    let n = read chunk 512 in
    if n <= 0 then b.lex_eof_reached <- true
    else if n > Bytes.length b.lex_buffer - b.lex_buffer_len then Primitive.opaque "a long input for `Lexing`"
    else (Bytes.blit chunk 0 b.lex_buffer b.lex_buffer_len n; b.lex_buffer_len <- b.lex_buffer_len + n) in
  _make with_positions refill (Bytes.create 1024) 0 false

let from_channel ?with_positions ic = from_function ?with_positions (fun chunk n -> input ic chunk 0 n)

(* The real test is for the very value `dummy_pos`. *)
let with_positions b =
  let p = b.lex_curr_p in
  if Primitive.proving then p.pos_cnum <> -1 || Any.bool () else not (Primitive.ask "is_same" (p, dummy_pos))

let set_position b p = b.lex_curr_p <- { p with pos_fname = b.lex_curr_p.pos_fname }; b.lex_abs_pos <- p.pos_cnum
let set_filename b pos_fname = b.lex_curr_p <- { b.lex_curr_p with pos_fname }

let new_line b =
  let p = b.lex_curr_p in
  if with_positions b then b.lex_curr_p <- { p with pos_lnum = p.pos_lnum + 1; pos_bol = p.pos_cnum }

let flush_input b =
  if with_positions b then b.lex_curr_p <- { b.lex_curr_p with pos_lnum = 1; pos_bol = 0; pos_cnum = 0 };
  b.lex_curr_pos <- 0; b.lex_abs_pos <- 0; b.lex_buffer_len <- 0

let sub_lexeme b first last = Bytes.sub_string b.lex_buffer first (last - first)
let sub_lexeme_opt b first last = if first < 0 then None else Some (sub_lexeme b first last)
let sub_lexeme_char b i = Bytes.get b.lex_buffer i
let sub_lexeme_char_opt b i = if i < 0 then None else Some (sub_lexeme_char b i)
let lexeme b = sub_lexeme b b.lex_start_pos b.lex_curr_pos
let lexeme_char b i = sub_lexeme_char b (b.lex_start_pos + i)
let lexeme_start_p b = b.lex_start_p
let lexeme_end_p b = b.lex_curr_p
let lexeme_start b = b.lex_start_p.pos_cnum
let lexeme_end b = b.lex_curr_p.pos_cnum

(* The automaton of ocamllex, for runs. Its tables hold numbers of 16 bits, and the symbol 256 is the end of the input. *)

let _entry table i =
  if i < 0 || 2 * i + 1 >= String.length table then Primitive.ask "give_up" ();
  let n = Char.code table.[2 * i] + 256 * Char.code table.[2 * i + 1] in
  if n < 32768 then n else n - 65536

(* Each instruction is a target and a source among the cells of `lex_mem`. The source 255 stands for `fresh`. *)
let rec _move_tags code i b fresh =
  let target = Char.code code.[i] in
  if target <> 255 then begin
    let source = Char.code code.[i + 1] in
    b.lex_mem.(target) <- (if source = 255 then fresh else b.lex_mem.(source));
    _move_tags code (i + 2) b fresh
  end

let _symbol b =
  while b.lex_curr_pos >= b.lex_buffer_len && not b.lex_eof_reached do b.refill_buff b done;
  if b.lex_curr_pos >= b.lex_buffer_len then 256
  else (b.lex_curr_pos <- b.lex_curr_pos + 1; Char.code (Bytes.get b.lex_buffer (b.lex_curr_pos - 1)))

let _step check transitions default base state symbol =
  if _entry check (base + symbol) = state then _entry transitions (base + symbol) else _entry default state

let rec _scan has_tags t state b =
  let base = _entry t.lex_base state and action = _entry t.lex_backtrk state in
  if base < 0 then begin
    if has_tags then _move_tags t.lex_code (_entry t.lex_base_code state) b (-1);
    -base - 1
  end else begin
    if action >= 0 then begin
      if has_tags then _move_tags t.lex_code (_entry t.lex_backtrk_code state) b (-1);
      b.lex_last_pos <- b.lex_curr_pos;
      b.lex_last_action <- action
    end;
    let symbol = _symbol b in
    let next = _step t.lex_check t.lex_trans t.lex_default base state symbol in
    if next < 0 then begin
      b.lex_curr_pos <- b.lex_last_pos;
      if b.lex_last_action = -1 then failwith "lexing: empty token" else b.lex_last_action
    end else begin
      if has_tags then begin
        let code = _step t.lex_check_code t.lex_trans_code t.lex_default_code (_entry t.lex_base_code state) state symbol in
        if code > 0 then _move_tags t.lex_code code b b.lex_curr_pos
      end;
      if symbol = 256 then b.lex_eof_reached <- false;
      _scan has_tags t next b
    end
  end

let _token has_tags (tables : lex_tables) (state : int) (b : lexbuf) : int =
  if Primitive.proving then Primitive.opaque "the automaton of a lexer"
  else begin
    if state < 0 then Primitive.ask "give_up" ();
    b.lex_start_pos <- b.lex_curr_pos; b.lex_last_pos <- b.lex_curr_pos; b.lex_last_action <- -1;
    let action = _scan has_tags tables state b in
    if with_positions b then begin
      b.lex_start_p <- b.lex_curr_p;
      b.lex_curr_p <- { b.lex_curr_p with pos_cnum = b.lex_abs_pos + b.lex_curr_pos }
    end;
    action
  end

let engine tables state b = _token false tables state b
let new_engine tables state b = _token true tables state b
