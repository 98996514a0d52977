"""What a stage is, the stages that every run has, and how a method declares its own."""
