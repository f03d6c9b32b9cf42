# Runs a Harbor task's tests with no container. It passes if their reward is 1.
set -eu
harbor=$(mktemp -d)
cp -R .harbor/tests "$harbor/tests"
mkdir -p "$harbor/logs/verifier"
grep -rlE '@(HARBOR|WORK)@' "$harbor/tests" | while read -r file; do
    sed "s|@HARBOR@|$harbor|g; s|@WORK@|$PWD|g" "$file" >"$harbor/filled"
    cat "$harbor/filled" >"$file"
done
bash "$harbor/tests/test.sh" || true
reward=$(cat "$harbor"/logs/verifier/reward.* | tr -d ' \n')
echo "$reward" | grep -qE '^1(\.0*)?$|"reward":1(\.0*)?[,}]'
echo "The reward is 1."
