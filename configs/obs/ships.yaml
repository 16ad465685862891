name: ships
