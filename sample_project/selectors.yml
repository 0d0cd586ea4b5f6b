selectors:
  - name: morning_round
    description: All that the depots need before the vans leave.
    definition:
      method: exposure
      value: van_dashboard
      parents: true
