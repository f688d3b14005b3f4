type obj_t = Obj.t
type t

external create : int -> t = "opaque"
external length : t -> int = "opaque"
external get_key : t -> int -> obj_t option = "opaque"
external get_key_copy : t -> int -> obj_t option = "opaque"
external set_key : t -> int -> obj_t -> unit = "opaque"
external unset_key : t -> int -> unit = "opaque"
external check_key : t -> int -> bool = "opaque"
external blit_key : t -> int -> t -> int -> int -> unit = "opaque"
external get_data : t -> obj_t option = "opaque"
external get_data_copy : t -> obj_t option = "opaque"
external set_data : t -> obj_t -> unit = "opaque"
external unset_data : t -> unit = "opaque"
external check_data : t -> bool = "opaque"
external blit_data : t -> t -> unit = "opaque"
external max_ephe_length : int = "passes"
