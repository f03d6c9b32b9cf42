read -r _ _ a _ b
echo >> calls
echo "ANSWER: $((a + ${b%?}))"
