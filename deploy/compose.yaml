# One server on SQLite, in plain text on this machine's loopback. See docs/deploying.md.
name: facespace

services:
  facespace:
    build: ..
    image: facespace
    pull_policy: never
    environment:
      FACESPACE_ALLOW_PLAINTEXT: "true"
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped

volumes:
  data:
