# The HC10's variants. Joint origins and limits are Yaskawa's, in metres and degrees.
# Each link's shapes together enclose Yaskawa's collision mesh: a box has a size, a cylinder a
# radius and a length, and a sphere a radius alone.

hc10: &hc10
  joints:
    - {xyz: 0 0 0.275, axis: 0 0 1, range: [-180, 180], speed: 130}
    - {xyz: 0 0 0, axis: 0 1 0, range: [-180, 180], speed: 130}
    - {xyz: 0 0 0.7, axis: 0 -1 0, range: [-5, 355], speed: 180}
    - {xyz: 0 0 -0.5, axis: 0 0 1, range: [-180, 180], speed: 180}
    - {xyz: 0 0.162 0, axis: 0 -1 0, range: [-180, 180], speed: 250}
    - {xyz: 0 0 0, axis: 0 0 1, range: [-180, 180], speed: 250}
  flange: {xyz: 0 0 -0.13, pitch: 90}
  shapes: &hc10_shapes
    base_link:
      - {xyz: -0.0195 0 0.084, size: 0.268 0.229 0.17}
    link_1:
      - {xyz: 0.002 -0.014 -0.017, radius: 0.129}
      - {xyz: -0.012 -0.059 0.002, radius: 0.093, length: 0.122, along: y}
      - {xyz: 0.011 -0.001 -0.056, radius: 0.094, length: 0.118, along: z}
    link_2:
      - {xyz: 0 -0.19 0, radius: 0.087, length: 0.178, along: y}
      - {xyz: 0 -0.183 0.698, radius: 0.072, length: 0.176, along: y}
      - {xyz: 0.001 -0.168 0.345, size: 0.17 0.144 0.668}
      - {xyz: 0 -0.219 0.326, radius: 0.086, length: 0.768, along: z}
    link_3:
      - {xyz: -0.009 -0.016 -0.013, radius: 0.115}
      - {xyz: -0.017 -0.055 -0.001, radius: 0.087, length: 0.094, along: y}
      - {xyz: 0.015 0.004 -0.059, radius: 0.065, length: 0.122, along: z}
    link_4:
      - {xyz: 0 -0.002 0.178, radius: 0.069, length: 0.436, along: z}
      - {xyz: 0 0.033 0.131, size: 0.118 0.07 0.276}
      - {xyz: 0 0.007 0, radius: 0.06, length: 0.12, along: y}
    link_5:
      - {xyz: 0 -0.001 -0.025, radius: 0.074, length: 0.156, along: z}
      - {xyz: -0.008 -0.05 0.007, radius: 0.072, length: 0.126, along: y}
      - {xyz: 0 0.001 0.053, radius: 0.104}
      - {xyz: -0.001 -0.017 -0.013, radius: 0.074, length: 0.156, along: y}
    link_6:
      - {xyz: 0 0 -0.111, radius: 0.053, length: 0.04, along: z}

hc10dt:
  <<: *hc10
  flange: {xyz: 0 0 -0.17, pitch: 90}
  shapes:
    <<: *hc10_shapes
    link_6:
      - {xyz: 0 0 -0.132, radius: 0.053, length: 0.08, along: z}

# From here on, joint 3 reads 90 degrees less in the same posture.
hc10dt_b10: &hc10dt_b10
  joints:
    - {xyz: 0 0 0.275, axis: 0 0 1, range: [-180, 180], speed: 130}
    - {xyz: 0 0 0, axis: 0 1 0, range: [-180, 180], speed: 130}
    - {xyz: 0 0 0.7, axis: 0 -1 0, range: [-95, 265], speed: 180}
    - {xyz: 0.5 0 0, axis: -1 0 0, range: [-180, 180], speed: 180}
    - {xyz: 0 0.162 0, axis: 0 -1 0, range: [-180, 180], speed: 250}
    - {xyz: 0 0 0, axis: -1 0 0, range: [-180, 180], speed: 250}
  flange: {xyz: 0.17 0 0, pitch: 0}
  shapes: &hc10dt_b10_shapes
    base_link:
      - {xyz: -0.018 0 0.081, size: 0.271 0.245 0.165}
    link_1:
      - {xyz: 0 -0.017 -0.016, radius: 0.127}
      - {xyz: -0.001 -0.057 0.002, radius: 0.103, length: 0.12, along: y}
      - {xyz: 0 0.002 -0.057, radius: 0.104, length: 0.118, along: z}
    link_2:
      - {xyz: 0.001 -0.174 0.001, radius: 0.104, length: 0.134, along: y}
      - {xyz: 0.001 -0.186 0.698, radius: 0.085, length: 0.174, along: y}
      - {xyz: 0 -0.155 0.346, size: 0.202 0.114 0.656}
      - {xyz: 0 -0.217 0.318, radius: 0.087, length: 0.794, along: z}
    link_3:
      - {xyz: 0.015 -0.014 -0.011, radius: 0.117}
      - {xyz: 0 -0.057 -0.01, radius: 0.094, length: 0.1, along: y}
      - {xyz: 0.058 -0.001 0.008, radius: 0.077, length: 0.12, along: x}
    link_4:
      - {xyz: -0.172 -0.001 0, radius: 0.071, length: 0.432, along: x}
      - {xyz: -0.154 0.03 0, size: 0.304 0.064 0.136}
      - {xyz: 0 0.004 0, radius: 0.067, length: 0.112, along: y}
    link_5:
      - {xyz: 0.008 0.003 -0.002, radius: 0.083, length: 0.122, along: x}
      - {xyz: -0.007 -0.047 -0.002, radius: 0.076, length: 0.124, along: y}
      - {xyz: -0.069 0.007 0, radius: 0.095}
      - {xyz: -0.008 -0.028 -0.001, radius: 0.09, length: 0.134, along: y}
    link_6:
      - {xyz: 0.118 -0.003 0, radius: 0.07, length: 0.108, along: x}

hc10dtp_b00:
  <<: *hc10dt_b10
  joints:
    - {xyz: 0 0 0.275, axis: 0 0 1, range: [-210, 210], speed: 130}
    - {xyz: 0 0 0, axis: 0 1 0, range: [-180, 180], speed: 130}
    - {xyz: 0 0 0.7, axis: 0 -1 0, range: [-290, 290], speed: 180}
    - {xyz: 0.5 0 0, axis: -1 0 0, range: [-210, 210], speed: 180}
    - {xyz: 0 0.162 0, axis: 0 -1 0, range: [-180, 180], speed: 250}
    - {xyz: 0 0 0, axis: -1 0 0, range: [-210, 210], speed: 250}
  shapes:
    <<: *hc10dt_b10_shapes
    link_6:
      - {xyz: 0.11 -0.002 0, radius: 0.069, length: 0.124, along: x}
