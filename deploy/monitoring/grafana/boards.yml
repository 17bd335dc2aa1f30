apiVersion: 1
providers:
  - name: facespace
    type: file
    options:
      path: /etc/grafana/boards
