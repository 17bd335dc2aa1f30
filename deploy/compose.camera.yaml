# The server of compose.yaml, and one camera. Copy the service for each further one.
# See docs/camera.md.
name: facespace

include: [compose.yaml]

services:
  camera:
    build:
      context: ..
      target: camera
    image: facespace-camera
    pull_policy: never
    command: [--camera, "${CAMERA_NAME:-door}", --encoding, raw, "${CAMERA_URL:?}"]
    environment:
      FACESPACE_SERVER: facespace:50051
      FACESPACE_PLAINTEXT: "true"
      FACESPACE_API_KEY_FILE: /run/secrets/camera.key
      FACESPACE_CAMERA_PASSWORD_FILE: /run/secrets/camera.password
    secrets: [camera.key, camera.password]
    depends_on: [facespace]
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped

secrets:
  camera.key: {file: secrets/camera.key}
  camera.password: {file: secrets/camera.password}
