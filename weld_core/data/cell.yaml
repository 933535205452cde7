# The default cell. Copy it and change what differs; docs/cell-file.md explains each entry.
format: 1

robot:
  arm: hc10  # or hc10dt, hc10dt_b10, hc10dtp_b00
  urdf: null  # the shipped arm and tool, or a path relative to this file
  srdf: null
  planner: moveit  # or embedded, which needs no ROS
  max_points: 200
  transit_speed_mm_s: 250

# The measured mounts of wire tip, laser and camera. Without them a job refuses to move.
calibration: null

camera:
  min_range_m: 0.34
  max_range_m: 1.5
  min_seam_mm: 50
  max_shift_mm: 0.75  # a part that moves further loses its approval

laser:
  width_mm: 20
  depth_mm: 12
  scan_speed_mm_s: 40
  overrun_mm: 15

# The laser's address, such as {host: 192.168.1.10, protocol: gopxl}
gocator: null

# The power source's I/O, such as
# {output: 10010, gas: 10011, heartbeat: 10012, job_bits: [10013, 10014], established: 10, stuck: 11}
arc: null

# Until this is true, every job is a dry run: 10 mm above the seam, with the arc off.
welding: false

# A file from `weld train beads`, relative to this one. Without it, only the laser judges beads.
bead_model: null

table:
  min_m: [0.35, -0.6, -0.05]
  max_m: [1.15, 0.6, 0.0]

fixtures: []

# The taught views all look at (0.75, 0, 0). Jobs start and end at the first.
views_deg:
  - [-24.8, 27.1, 98.7, 34.3, -61.2, 100.6]  # from 0.5 m, leaning 27 degrees toward -y
  - [-2.5, 12.7, 74.5, 63.3, -63.0, 47.8]  # from 0.45 m, on the robot's side
  - [-6.6, 43.5, 127.0, 49.8, -90.8, 107.2]  # from 0.46 m, on the far side

# A seam gets the first procedure that lists its joint. This one is an example: write your own.
procedures:
  general:
    joints: [butt, v_groove, u_groove, fillet, lap, corner]
    job: 1  # on the power source
    speed_mm_s: 8
    stick_out_mm: 15
    work_angle_deg: 45  # from the lower plate of a fillet or lap; other joints are met squarely
    work_tolerance_deg: 7
    travel_angle_deg: 10  # positive pushes, negative drags
    travel_tolerance_deg: 10
    max_restarts: 0  # of the arc, where a seam needs more points than one goal holds
    max_pieces: 6  # that overlap, where no one posture of the arm reaches a whole seam
    max_unmeasured_mm: 130  # before a wall, where the laser cannot look
    max_gap_mm: 3.0
    max_bridge_mm: 25
    max_groove_mm: 7  # a deeper one needs several passes
    preflow_s: 0.3
    postflow_s: 1.0
    crater_job: 2
    crater_s: 0.4
    retries: 2  # of an arc that does not light
    quality_level: C  # of ISO 5817: B, C or D. A bead that misses it holds the job.
    thickness_mm: 3  # of the thinner plate
    throat_mm: 2  # the nominal one, of a fillet weld
