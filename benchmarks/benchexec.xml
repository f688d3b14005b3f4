<?xml version="1.0"?>
<!-- Copy this file beside the .set files of CHC-COMP, and run `benchexec benchexec.xml`. -->
<benchmark tool="hflz.bench.benchexec_tool" timelimit="60 s" memlimit="8 GB" cpuCores="2">
  <rundefinition name="race"/>
  <tasks name="LIA-Lin">
    <includesfile>LIA-Lin.set</includesfile>
    <propertyfile>properties/check-sat.prp</propertyfile>
  </tasks>
</benchmark>
