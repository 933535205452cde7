name: ROS 2 Jazzy

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: ros:jazzy
      options: --shm-size 2g
    defaults:
      run:
        shell: bash
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
      ORT_DISABLE_TELEMETRY: "1"
      WELD_MUST_NOT_SKIP: ROS|rclpy|MoveIt|moveit|libusb
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/weld_stack

      - name: Install dependencies
        run: |
          apt-get update
          apt-get install --yes python3-venv
          rosdep update --rosdistro jazzy
          # The tests build stand-ins for the two packages that apt lacks.
          rosdep install --from-paths src --ignore-src --yes --skip-keys "industrial_msgs motoros2_interfaces"
          python3 -m venv --system-site-packages /opt/venv
          /opt/venv/bin/pip install "./src/weld_stack[train,test]" "numpy==1.26.*"
          /opt/venv/bin/pip uninstall --yes weld_stack

      - name: Build and test
        run: |
          source /opt/ros/jazzy/setup.bash
          source /opt/venv/bin/activate
          python -m colcon build
          python -m colcon test --return-code-on-test-failure --event-handlers console_direct+
          python -m colcon test-result --all | tee results
          grep --extended-regexp "^Summary: [1-9][0-9]{2,} tests, 0 errors, 0 failures" results
