"""Time tilestep, MuJoCo Warp and MuJoCo in one run, and write the table and the chart."""
