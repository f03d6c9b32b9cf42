#!/bin/sh
#SBATCH --job-name=pi-eval-decide
#SBATCH --time=00:30:00
# Joins the stores that collect.sbatch wrote, asks for what they lack, and decides.
set -e
pi-eval merge shards/*
exec pi-eval compare candidate baseline --fail-if-worse candidate \
    --output pi-eval-report/report.html --output pi-eval-report/report.json
