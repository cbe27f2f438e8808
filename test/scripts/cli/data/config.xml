<?xml version="1.0"?>
<root>
  <!-- Two that tune the engine, one that would lose precision, and a stranger. -->
  <sysds.localtmpdir>/tmp/systemds</sysds.localtmpdir>
  <sysds.defaultblocksize> 500 </sysds.defaultblocksize>
  <sysds.floating.point.precision>single</sysds.floating.point.precision>
  <colour>blue</colour>
</root>
