let create = Float.Array.create
let length = Float.Array.length
let get = Float.Array.get
let set = Float.Array.set
let unsafe_get = Float.Array.unsafe_get
let unsafe_set = Float.Array.unsafe_set
