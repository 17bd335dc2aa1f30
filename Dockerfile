# The server with its models, and the commands. docs/deploying.md says how to run it.

ARG BASE=debian:12-slim
ARG MICROMAMBA=mambaorg/micromamba:2

FROM ${MICROMAMBA} AS micromamba

# `--build-context data=DIRECTORY` supplies the published network in DIRECTORY/models.
FROM scratch AS data
WORKDIR /models

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/install.sh scripts/packages.txt scripts/
RUN scripts/install.sh build image
# Debian's GCC and CMake are too old. Without its specs file and its sysroot, conda-forge's GCC
# builds on Debian's headers and libraries.
COPY --from=micromamba /bin/micromamba /usr/local/bin/
RUN micromamba create -y -q -p /opt/gcc -c conda-forge gxx=16 \
 && rm /opt/gcc/lib/gcc/*/16.*/specs \
 && micromamba create -y -q -p /opt/cmake -c conda-forge cmake=4.4 \
 && ln -s /opt/cmake/bin/cmake /usr/local/bin/
ENV CC="/opt/gcc/bin/gcc --sysroot=/" CXX="/opt/gcc/bin/g++ --sysroot=/"
COPY . .
RUN cmake -S . -B build -G Ninja \
 && cmake --build build --target programs --parallel "$(scripts/count_jobs.sh)" \
 && cmake --install build --component runtime --strip --prefix /image/usr
RUN deploy/image/assemble.sh /image
COPY --from=data /models /data/models
RUN FACESPACE_TEST_DATA=/data XDG_DATA_HOME=/image/usr/share scripts/install_sface.sh

# facespace-camera has an image of its own, which keeps FFmpeg out of the server's.
FROM build AS camera-build
RUN cmake --install build --component camera --strip --prefix /camera/usr \
 && install -D -t /camera/usr/lib/facespace /image/usr/lib/facespace/* \
 && deploy/image/assemble.sh /camera

FROM scratch AS camera
COPY --from=camera-build /camera /
USER 65532:65532
ENV PATH=/usr/bin
ENTRYPOINT ["facespace-camera"]

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV PATH=/usr/bin \
    XDG_DATA_HOME=/data \
    XDG_STATE_HOME=/data/state \
    FACESPACE_LISTEN=0.0.0.0:50051 \
    FACESPACE_HTTP_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 50051 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s CMD ["facespace-health"]
ENTRYPOINT ["facespace-server"]
