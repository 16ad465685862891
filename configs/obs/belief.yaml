name: belief
