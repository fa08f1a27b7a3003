# shellcheck shell=bash
# Builds and boots a QEMU guest that has the kernel's verbs stack and DAX devices. The guest sees
# the host's files through a private overlay, so it needs no image. Source after setup.sh.

GUEST=$ROOT/integration-tests/guest

need_guest_tools() {
  [[ $(uname -m) == x86_64 ]] || die "the guest runs the host's programs, so it needs an x86-64 host."
  need_packages qemu-system-x86 busybox-static kmod cpio ndctl iproute2 ibverbs-providers \
    e2fsprogs util-linux pmdk-tools
  PATH=$PATH:/usr/sbin:/sbin
}

# Unpacks Debian's kernel into the cache without installing it, and prints the folder.
guest_kernel() {
  local folder=$CACHE/guest-kernel partial package
  if [[ ! -d $folder ]]; then
    package=$(apt-cache depends linux-image-amd64 2>/dev/null | awk '/Depends: linux-image/ {print $2; exit}')
    [[ $package ]] || die "the guest needs Debian's linux-image-amd64. On Debian, run: apt-get update"
    say "Unpacking $package into $folder"
    mkdir -p "$CACHE"
    partial=$(mktemp -d "$folder.XXXXXX")
    (
      cd "$partial" &&
        apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package" &&
        dpkg-deb -x ./*.deb . && rm ./*.deb &&
        { [[ -d lib ]] || ln -s usr/lib lib; } &&
        depmod -b . "$(ls lib/modules)"
    ) >&2 || { rm -rf "$partial" && die "could not unpack $package. Run apt-get update, and try again."; }
    chmod a+rx "$partial"
    mv -T "$partial" "$folder"
  fi
  printf '%s\n' "$folder"
}

# guest_initramfs KERNEL_FOLDER FOLDER: prints an archive with just enough to mount the host's root.
guest_initramfs() {
  local kernel=$1 folder=$2
  mkdir -p "$folder"/{bin,modules}
  cp /bin/busybox "$folder/bin"
  cp "$GUEST/init" "$folder"
  modprobe -d "$kernel" -S "$(ls "$kernel/lib/modules")" -C /dev/null --show-depends \
    -a virtio_pci 9pnet_virtio 9p overlay |
    awk '$1 == "insmod" && !seen[$2]++ {printf "%02d %s\n", NR, $2}' |
    while read -r order module; do cp "$module" "$folder/modules/$order-${module##*/}"; done
  (cd "$folder" && find . | cpio --quiet -o -H newc)
}

# The guest shares the host's cycle counter. Its kernel would time that against an emulated timer,
# and on a busy host get a clock that runs several times too fast. BogoMIPS is twice the rate in MHz.
cycle_counter_khz() { awk '/^bogomips/ {print int($3 * 500); exit}' /proc/cpuinfo; }

# in_guest SECONDS RESULTS_FOLDER COMMAND...: runs the command as root in a new guest, and returns
# its status. The guest can change no file of the host outside RESULTS_FOLDER, its /results.
# GUEST_CPUS=2 gives the second NUMA node a processor, and doubles the cost of emulation.
in_guest() (
  local seconds=$1 results=$2 cpus=${GUEST_CPUS:-1} second_cpu='' kernel scratch qemu
  shift 2
  ((cpus == 1)) || second_cpu=,cpus=1
  kernel=$(guest_kernel) || exit
  scratch=$(mktemp -d)
  trap 'jobs -p | xargs -r kill; rm -rf "$scratch"' EXIT
  guest_initramfs "$kernel" "$scratch/initramfs" >"$scratch/initramfs.cpio"
  truncate -s 2G "$scratch/disk"
  mkdir -p "$results"
  rm -f "$results/status"
  {
    printf 'export %s=%q\n' ROOT "$ROOT" KERNEL "$kernel" PATH "$PATH" RPMEM_CACHE "$CACHE" \
      JAVA_HOME "${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")}"
    printf 'exec %q' "$GUEST/start"
    printf ' %q' "$@"
  } >"$results/command"

  # Two NUMA nodes, each with one NVDIMM, and no network card. The processor has no AVX, which is
  # slow to emulate.
  timeout --foreground "$seconds" qemu-system-x86_64 -nodefaults -display none -no-reboot \
    -machine pc,nvdimm=on -accel tcg,tb-size=1024 -cpu Westmere \
    -smp "$cpus,sockets=$cpus" -m 4G,slots=2,maxmem=8G \
    -object memory-backend-ram,id=ram0,size=2G -numa node,nodeid=0,cpus=0,memdev=ram0 \
    -object memory-backend-ram,id=ram1,size=2G -numa "node,nodeid=1,memdev=ram1$second_cpu" \
    -object memory-backend-ram,id=nv0,size=512M -device nvdimm,memdev=nv0,node=0 \
    -object memory-backend-ram,id=nv1,size=1G -device nvdimm,memdev=nv1,node=1 \
    -drive "file=$scratch/disk,format=raw,if=virtio,cache=unsafe" \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
    -virtfs "local,path=$results,mount_tag=results,security_model=none" \
    -device virtio-rng-pci -serial stdio \
    -kernel "$kernel"/boot/vmlinuz-* -initrd "$scratch/initramfs.cpio" \
    -append "console=ttyS0 quiet loglevel=3 panic=-1 mitigations=off tsc=reliable numa_balancing=disable \
      init_on_alloc=0 cryptomgr.notests tsc_early_khz=$(cycle_counter_khz)" </dev/null &
  qemu=$!
  wait "$qemu" || die "the guest did not start, or did not finish within $seconds s."
  [[ -s $results/status ]] || die "the guest stopped before its command ended."
  exit "$(<"$results/status")"
)
