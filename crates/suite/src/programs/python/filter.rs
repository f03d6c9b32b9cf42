//! The system calls that a fork may make: those that leave nothing behind for the next one.

/// The seccomp program, or `None` where there is no such thing.
#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
pub(super) fn in_hex() -> Option<String> {
    None
}

/// The seccomp program, or `None` where there is no such thing.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub(super) fn in_hex() -> Option<String> {
    use libc::*;
    use seccompiler::SeccompCmpOp::{Eq, Le, MaskedEq};
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
    };

    #[rustfmt::skip]
    let always = [
        SYS_read, SYS_pread64, SYS_write, SYS_close, SYS_lseek, SYS_fstat, SYS_statx, SYS_getdents64, SYS_readlinkat,
        SYS_getcwd, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_brk, SYS_futex, SYS_rt_sigaction,
        SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_clock_gettime, SYS_clock_nanosleep, SYS_getrandom, SYS_getpid,
        SYS_gettid, SYS_sysinfo, SYS_exit, SYS_exit_group,
        SYS_newfstatat,
        #[cfg(target_arch = "x86_64")] SYS_stat,
        #[cfg(target_arch = "x86_64")] SYS_lstat,
    ];
    let when = |argument, test, value: u64| {
        let condition =
            SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value).ok()?;
        SeccompRule::new(vec![condition]).ok().map(|rule| vec![rule])
    };
    let to_change = (O_ACCMODE | O_CREAT | O_TRUNC) as u64;
    let limited = [
        (SYS_openat, when(2, MaskedEq(to_change), 0)?),
        (SYS_fcntl, when(1, Le, F_GETFL as u64)?),
        (SYS_ioctl, when(1, Eq, u64::from(TCGETS as u32))?),
    ];
    let rules = always.map(|call| (call, Vec::new())).into_iter().chain(limited).collect();
    let machine = std::env::consts::ARCH.try_into().ok()?;
    let filter =
        SeccompFilter::new(rules, SeccompAction::KillProcess, SeccompAction::Allow, machine);
    let program = BpfProgram::try_from(filter.ok()?).ok()?;
    let bytes = program.iter().flat_map(|step| {
        step.code.to_ne_bytes().into_iter().chain([step.jt, step.jf]).chain(step.k.to_ne_bytes())
    });
    Some(bytes.map(|byte| format!("{byte:02x}")).collect())
}
