cmake_minimum_required(VERSION 3.22)
project(my_project CXX)

find_package(executor REQUIRED)
executor_add_system(doubler CONFIG doubler.yaml SOURCES tasks.hpp kernels.h)
executor_add_system(beacon CONFIG beacon.yaml)
