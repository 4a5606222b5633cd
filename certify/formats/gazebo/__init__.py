"""What SDFormat and a URDF's <gazebo> elements both state, under SDFormat's names."""
