let main n = let r = ref n in assert ((incr r; 0) + !r = n)
