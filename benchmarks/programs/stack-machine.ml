type instr = Push of int | Add | Dup | Drop | Swap

let needs = function Push _ -> 0 | Dup | Drop -> 1 | Add | Swap -> 2

let step stack = function
  | Push n -> Stack.push n stack
  | Dup -> Stack.push (Stack.top stack) stack
  | Drop -> ignore (Stack.pop stack)
  | Add ->
    let a = Stack.pop stack in
    let b = Stack.pop stack in
    Stack.push (a + b) stack
  | Swap ->
    let a = Stack.pop stack in
    let b = Stack.pop stack in
    Stack.push a stack;
    Stack.push b stack

let main program =
  let stack = Stack.create () in
  let rec run pc = function
    | [] -> Ok (Stack.top_opt stack)
    | i :: _ when Stack.length stack < needs i -> Error pc
    | i :: rest ->
      step stack i;
      run (pc + 1) rest
  in
  match run 0 program with
  | Ok result -> Option.iter print_int result
  | Error pc -> assert (pc < List.length program)
