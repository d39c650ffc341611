# Builds edgealign.bit and edgealign.hwh in overlay/, for the PYNQ-Z2: the accelerator on the Arm's first AXI port.
# Run hls/run.tcl first if there is one, and then:
#
#     vivado -mode batch -source build.tcl

cd [file dirname [file normalize [info script]]]
source settings.tcl
source flow.tcl

ea::start_project

# Board files are not needed: the boot loader has set up the memory and pins, and serve.py sets the clock.
ea::add_ip arm xilinx.com:ip:processing_system7:5.5 [list \
    PCW_USE_M_AXI_GP0 1 \
    PCW_EN_CLK0_PORT 1 \
    PCW_EN_RST0_PORT 1 \
    PCW_FPGA0_PERIPHERAL_FREQMHZ [expr {$settings(clock_hz) / 1000000}]]
make_bd_intf_pins_external [get_bd_intf_pins arm/DDR]
make_bd_intf_pins_external [get_bd_intf_pins arm/FIXED_IO]
ea::wire arm/FCLK_CLK0 arm/M_AXI_GP0_ACLK

ea::add_reset arm/FCLK_CLK0 arm/FCLK_RESET0_N
ea::add_interconnect arm/M_AXI_GP0 arm/Data arm/FCLK_CLK0 [ea::add_accelerator]
ea::finish_design
ea::implement

# PYNQ learns the design's addresses from the hardware handoff beside the bitstream.
file copy -force project/project.gen/sources_1/bd/system/hw_handoff/system.hwh overlay/edgealign.hwh
