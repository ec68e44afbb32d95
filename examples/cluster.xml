<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- For SimGrid: 4,096 hosts on 10 Gbit Ethernet, with a backbone of 400 Gbit/s that they share. -->
<platform version="4.1">
  <cluster id="ethernet" prefix="host-" suffix="" radical="0-4095" speed="1Gf" bw="10Gbps" lat="5us" bb_bw="400Gbps" bb_lat="1us"/>
</platform>
