type info = { arity : int; start_env : int }

external info : Obj.t -> info = "opaque"
