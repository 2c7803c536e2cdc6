# What the tests of other CPUs share.

# heap_is_as_counted [OPTION...]: for ./core of `heap/random.c SEED 2`. The C library has a block for
# each thread. A word that is left over may hide a leak, the more so if it has 32 bits.
heap_is_as_counted() {
  run coreinspect heap "$@" core --leaks --format json --output report.json
  query '{used, leaked: (.unreached // .leaked).count, doubts}' && cat printed
  jq -e --slurpfile printed printed '$printed[0] as $truth |
    .doubts == [] and .used.count == $truth.held.count + $truth.leaked.count + 2 and
    ((.unreached // .leaked).count / $truth.leaked.count | . <= 1 and . > 0.9)' report.json
}
