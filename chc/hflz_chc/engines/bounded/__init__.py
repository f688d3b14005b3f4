"""The engines `bmc` and `kind`, which unroll the clauses to a growing depth."""
