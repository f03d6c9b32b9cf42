# Echoes the number asked for. Arguments: the repetition in which it slips, and the last task that it always fails.
read -r _ number
if [ "$PI_EVAL_REP" = "$1" ] || [ "$number" -le "$2" ]; then echo 0; else echo "$number"; fi
