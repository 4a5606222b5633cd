"""PPO for the policies of the suite `unimal`."""
