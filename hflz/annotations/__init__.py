"""Ways to add integer parameters that nothing reads. They are not trusted: `hflz.passes.erasure` checks each result."""
