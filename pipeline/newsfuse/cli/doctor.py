"""`newsfuse doctor`."""


def doctor() -> None:
    """Check this machine. Show its device, precision and cache, and run this study's encoders and heads there."""
    from newsfuse.errors import UserError
    from newsfuse.files import PARAMS
    from newsfuse.machine import detect
    from newsfuse.params import load_params
    from newsfuse.study.checkup import check_study
    from newsfuse.study.environment import describe

    machine = detect()
    print(describe(machine))
    if not PARAMS.exists():
        print("\nRun this in a study to check its encoders and heads too. `newsfuse init DIR` makes one")
        return
    print(f"\n{'Check':24}{'Precision':11}{'A second':>9}  Against float32 on the CPU", flush=True)
    failed = []
    for check in check_study(load_params(), machine):
        verdict = "" if check.passed else "  FAILED"
        print(f"{check.name:24}{check.precision:11}{check.rate:9,.1f}  {check.agreement}{verdict}", flush=True)
        failed += [] if check.passed else [check.name]
    if failed:
        raise UserError(
            f"too far from float32 on the CPU: {', '.join(failed)}. "
            "Raise that encoder's `precision` in params.yaml, or set NEWSFUSE_DEVICE=cpu"
        )
    print("Every check passed")
