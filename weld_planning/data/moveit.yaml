# MoveIt's parameters. The robot's URDF and SRDF are added from the cell file, calibration included.
# MoveIt only plans: it is given no controller, and its timing is not used.

robot_description_kinematics:
  manipulator:
    kinematics_solver: kdl_kinematics_plugin/KDLKinematicsPlugin
    epsilon: 1.0e-8  # the default, 10 µm, would show in the speed between close points
    max_solver_iterations: 50

planning_pipelines:
  pipeline_names: [ompl]

ompl:
  planning_plugins: [ompl_interface/OMPLPlanner]
  request_adapters:
    - default_planning_request_adapters/ValidateWorkspaceBounds
    - default_planning_request_adapters/CheckStartStateBounds
    - default_planning_request_adapters/CheckStartStateCollision
  response_adapters:
    - default_planning_response_adapters/DisplayMotionPath
  planner_configs:
    RRTConnect: {type: "geometric::RRTConnect", range: 0.8}
  manipulator:
    planner_configs: [RRTConnect]
    longest_valid_segment_fraction: 0.0005

plan_request_params:
  planning_pipeline: ompl
  planner_id: RRTConnect
  planning_attempts: 1
  planning_time: 5.0
  max_velocity_scaling_factor: 1.0
  max_acceleration_scaling_factor: 1.0

moveit_manage_controllers: false
