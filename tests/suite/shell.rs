//! `opencl-target env`.

use crate::launch::{cards, three_drivers};

#[test]
fn a_second_env_chooses_afresh_and_undo_restores_everything() {
    let mut sandbox = three_drivers();
    sandbox.set("OPENCL_TARGET", "it's mine").set("OCL_ICD_FILENAMES", "");
    let script = r#"before=$(env | sort)
        eval "$($TOOL env name=B)"; $SHOW; echo ${OPENCL_TARGET-unset}
        eval $($TOOL env type=cpu); $SHOW
        eval "$($TOOL env --all type=gpu)"; $SHOW; echo $OPENCL_TARGET
        eval "$($TOOL env --undo)"; eval "$($TOOL env --undo)"
        [ "$before" = "$(env | sort)" ]"#;
    let expected = ["Cards: [B]", "unset", "Host: [CPU]", "Cards: [A] [B] [C]", "it's mine"];
    assert_eq!(sandbox.shell(script).quietly(), expected);
}

#[test]
fn env_inside_run_stays_inside() {
    let script = r#"eval "$($TOOL env --all type=gpu)"
        $TOOL run name=B -- sh -c 'eval "$($TOOL env --undo)"; $SHOW; $TOOL env type=cpu'"#;
    three_drivers().shell(script).exits(1).prints("Cards: [B]\n");
}

#[test]
fn the_output_is_safe_whatever_a_path_or_name_holds() {
    for hostile in ["a b'c\"$(touch pwned)`touch pwned`\\;\n!*", "colon:ised"] {
        let mut sandbox = three_drivers();
        sandbox.add_fake("cards", &cards(&["A", &format!("Odd {}", hostile.replace('\n', ""))]));
        sandbox.set("XDG_CACHE_HOME", sandbox.path(hostile)).set("OPENCL_TARGET", hostile);
        for shell in ["sh", "bash"] {
            let script = r#"eval "$($TOOL env name=Odd)"; $SHOW; eval "$($TOOL env --undo)"; printf %s "$OPENCL_TARGET""#;
            let ran = sandbox.shell(&format!("{shell} -c '{script}'"));
            assert!(
                ran.out.starts_with("Cards: [Odd") && ran.out.ends_with(&format!("]\n{hostile}")),
                "{ran:?}"
            );
        }
        assert!(!sandbox.path("pwned").exists());
    }
}

#[test]
fn a_shell_that_outlives_its_device_or_the_cache_sees_nothing() {
    let sandbox = three_drivers();
    sandbox.shell("$TOOL env name=B >settings").exits(0);
    sandbox.add_fake("cards", &cards(&["C", "B"]));
    assert_eq!(sandbox.shell(". ./settings; $SHOW").quietly(), ["Cards: [B]"]);
    sandbox.add_fake("cards", &cards(&["A", "C"]));
    assert_eq!(
        sandbox.shell(". ./settings; $SHOW").complains("no longer there").lines(),
        ["platforms: error -1001"]
    );
    sandbox.shell(". ./settings; $TOOL list").exits(1).prints("no longer there");
    assert_eq!(
        sandbox.shell(". ./settings; rm -r .cache; $SHOW").lines(),
        ["platforms: error -1001"]
    );
}
