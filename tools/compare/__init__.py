"""Time tilestep, MuJoCo Warp and MuJoCo in one run, and write the tables and the chart."""
